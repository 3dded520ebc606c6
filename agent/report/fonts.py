"""The font that pictures and PDFs fall back on, since a server may have none for Chinese or Japanese."""

from importlib.resources import files

CJK_FAMILY = "Noto Sans CJK SC"


def cjk_folder() -> str:
    return str(files("noto_cjk_sans_otc"))
