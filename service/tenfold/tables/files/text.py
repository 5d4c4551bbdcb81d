"""Bytes as UTF-8 text."""

from bs4.dammit import UnicodeDammit

from tenfold.errors import InputError
from tenfold.schemas import Notice

_ASSUMED = Notice(
    code="encoding_assumed",
    message="The file is not UTF-8, and was read as Windows-1252. If its letters look wrong, set `encoding`.",
)


def as_utf8(file: bytes, encoding: str | None) -> tuple[bytes, list[Notice]]:
    """The file by its byte-order mark, else in the encoding given, else as UTF-8 or, with a warning, Windows-1252."""
    if not encoding and file.isascii() and b"\0" not in file:  # It is UTF-8 already, and needs no decoded copy.
        return file, []
    expected = [encoding] if encoding else ["utf-8", "cp1252"]
    decoded = UnicodeDammit(file, user_encodings=expected)
    text, used = decoded.unicode_markup or "", decoded.original_encoding
    misread = decoded.contains_replacement_characters or used not in (*expected, decoded.detector.sniffed_encoding)
    if text and (misread or "\0" in text):
        raise InputError(
            "The file is not CSV, TSV, Parquet, Arrow, JSON, JSON Lines or xlsx, or its text is not valid "
            f'{" or ".join(expected)}. Save it as UTF-8, or set `encoding`, such as "utf-16-le" or "shift_jis".',
            "/encoding" if encoding else "/file",
            encoding=[],
        )
    utf8 = decoded.markup if used == "utf-8" else text.encode()
    return utf8, [_ASSUMED] if used == "cp1252" and not encoding else []
