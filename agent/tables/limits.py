"""Size limits on files, and the error for a file that cannot be read."""

FILE_BYTES = 100 * 10**9  # also of a gzipped file, unpacked
WORKBOOK_BYTES = 2 * 10**9  # unpacked
SHEET_CELLS = 50_000_000  # the rectangle from A1 to the furthest value, which calamine holds in memory
DOCUMENT_BYTES = 250 * 10**6  # of JSON, HTML or XML, which is parsed whole; JSON Lines are streamed
ROW_BYTES = 32 * 10**6
COLUMNS = 20_000
NESTING = 50
TABLES = 500
# Real tables pack some 5 to 50 times. Past this size, a far higher ratio is a decompression bomb.
PACKING_RATIO = 300
PACKING_FREE_BYTES = 100 * 10**6


class Unreadable(Exception):
    """Why a file cannot be read, worded to follow its name: "is empty"."""


def size_in_words(size: int) -> str:
    return f"{size // 10**9} GB" if size >= 10**9 else f"{size // 10**6} MB"


def check_columns(count: int) -> None:
    if count > COLUMNS:
        raise Unreadable(f"has more than {COLUMNS:,} columns, which is the limit")


def check_cells(count: int) -> None:
    if count > SHEET_CELLS:
        raise Unreadable(f"spans more than {SHEET_CELLS:,} cells, which is the limit")


def check_document(size: int, what: str, cure: str) -> None:
    if size > DOCUMENT_BYTES:
        raise Unreadable(f"is {what} of more than {size_in_words(DOCUMENT_BYTES)}, the limit; {cure}")


def check_row(size: int) -> None:
    if size > ROW_BYTES:
        raise Unreadable(f"has a row longer than {size_in_words(ROW_BYTES)}, which is the limit")


def check_tables(count: int) -> None:
    if count > TABLES:
        raise Unreadable(f"holds more than {TABLES} tables, which is the limit")


def check_unpacked(packed: int, unpacked: int, limit: int) -> None:
    if unpacked > limit:
        raise Unreadable(f"unpacks to more than {size_in_words(limit)}, which is the limit")
    if unpacked > max(PACKING_FREE_BYTES, packed * PACKING_RATIO):
        raise Unreadable(f"unpacks to more than {PACKING_RATIO} times its size, which is the limit")
