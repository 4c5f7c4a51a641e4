"""The code blocks, links and anchors of the project's Markdown files."""

import re
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]


class CodeBlock(NamedTuple):
    """A fenced block. `file_name` is set if the paragraph before it ends in "Save this as `NAME`:"."""

    language: str
    code: str
    file_name: str | None


def parse_tokens(text):
    return MarkdownIt().enable("table").parse(text)


def list_code_blocks(text):
    blocks = []
    previous_text = ""
    for token in parse_tokens(text):
        if token.type == "fence":
            match = re.search(r"Save this as `(.+)`:$", previous_text)
            blocks.append(CodeBlock(token.info, token.content, match and match[1]))
        if token.type in ("fence", "inline"):
            previous_text = token.content
    return blocks


def list_links(text):
    """Return the target of each link and image, in Markdown or HTML."""
    links = []
    for block in parse_tokens(text):
        for token in (block, *(block.children or ())):
            if token.type in ("html_block", "html_inline"):
                links += re.findall(r'(?:src|href)="([^"]+)"', token.content)
            links += [token.attrs[key] for key in ("href", "src") if key in token.attrs]
    return links


def list_anchors(text):
    """Return GitHub's anchor for each heading. A repeated one has the suffix -1, -2 and so on."""
    tokens = parse_tokens(text)
    slugs = [
        re.sub(r"[^\w\- ]", "", "".join(child.content for child in inline.children).lower()).replace(" ", "-")
        for token, inline in zip(tokens, tokens[1:], strict=False)
        if token.type == "heading_open"
    ]
    return [
        f"{slug}-{count}" if (count := slugs[:index].count(slug)) else slug
        for index, slug in enumerate(slugs)
    ]
