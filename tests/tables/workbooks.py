"""Builds files in memory."""

import io

import openpyxl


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


def saved(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()
