"""Font fallback for user-supplied text, such as Chinese file names, that the default font cannot draw."""

from functools import cache

from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.text import Text

REGULAR_WEIGHT = 400


def add_fallback_fonts(artist: Artist) -> set[str]:
    """Extend the font families of each text in `artist` by installed fonts that have its missing glyphs.

    Returns:
        The characters that no installed font has.
    """
    unsupported_characters = set()
    for text in artist.findobj(Text):
        if text.get_text().isascii():
            continue
        # A file name that is not valid UTF-8 holds surrogates, on which FreeType raises.
        text.set_text(text.get_text().encode(errors="replace").decode())
        primary_font = font_manager.get_font(font_manager.findfont(text.get_fontproperties()))
        families = list(text.get_fontfamily())
        for character in dict.fromkeys(text.get_text().replace("\n", "")):
            if primary_font.get_char_index(ord(character)):
                continue
            family = _find_font_family(character)
            if family is None:
                unsupported_characters.add(character)
            elif family not in families:
                families.append(family)
        text.set_fontfamily(families)
    return unsupported_characters


@cache
def _find_font_family(character: str) -> str | None:
    fonts = [
        font
        for font in font_manager.fontManager.ttflist
        # Matplotlib's Last Resort font maps every character to a placeholder box.
        if font.style == "normal" and not font.name.startswith("Last Resort")
    ]
    for font in sorted(
        fonts, key=lambda font: (font.weight != REGULAR_WEIGHT, "Sans" not in font.name, font.name)
    ):
        try:
            if font_manager.get_font(font.fname).get_char_index(ord(character)):
                return font.name
        except (OSError, RuntimeError):  # the font was removed after matplotlib listed it
            continue
    return None
