"""Builds files in memory."""

import io
import zipfile

import openpyxl
import xlsxwriter


def workbook(merges=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cells in merges:
            sheet.merge_cells(cells)
    return saved(book.save)


def zipped(members):
    def write(buffer):
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)

    return saved(write)


def written(fill):
    """As a report library writes it: with 0 for each formula's result, unless that is given."""

    def write(buffer):
        with xlsxwriter.Workbook(buffer) as book:
            fill(book, book.add_worksheet("S"))

    return saved(write)


def saved(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()
