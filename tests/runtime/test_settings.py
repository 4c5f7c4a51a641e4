import pytest
from ballpass.runtime import Settings, UserError, import_extra


def test_settings_reject_unknown_key_and_nan():
    class LoadSettings(Settings):
        load: float = 1

    with pytest.raises(UserError, match="did you mean 'load'"):
        LoadSettings(laod=2)
    with pytest.raises(UserError, match="load = nan"):
        LoadSettings().but(load=float("nan"))


def test_missing_extra_gives_install_command():
    with pytest.raises(UserError, match=r"pip install '\.\[cluster\]'"):
        import_extra("not_installed", "cluster")
