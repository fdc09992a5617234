import zipfile

import pytest
import xlsxwriter

from trainers.data.tables import open_table


@pytest.fixture
def save(tmp_path):
    def save(content, name="table.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def table(save):
    return lambda *arguments, **options: open_table(save(*arguments, **options))


@pytest.fixture
def pack(tmp_path):
    def pack(files):
        with zipfile.ZipFile(tmp_path / "texts.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return tmp_path / "texts.zip"

    return pack


@pytest.fixture
def workbook(tmp_path):
    def workbook(corner=(0, 0), change=lambda book: None, **sheets):
        with xlsxwriter.Workbook(tmp_path / "book.xlsx", {"default_date_format": "yyyy-mm-dd"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for index, row in enumerate(rows):
                    sheet.write_row(corner[0] + index, corner[1], row)
            change(book)
        return tmp_path / "book.xlsx"

    return workbook
