"""Workbooks with pictures, as Excel, WPS and scripts write them."""

import io
from functools import cache
from zipfile import ZipFile

import xlsxwriter
from PIL import Image

from harness.core.errors import Faults
from harness.dataset.cases import DatasetSource, read_cases
from harness.dataset.pictures.images import Images


@cache
def picture(number, size=(60, 60), kind="PNG"):
    content = io.BytesIO()
    Image.new("RGB", size, (number * 40 % 256, number, 90)).save(content, kind)
    return content.getvalue()


def workbook(path, rows, over=(), inside=(), merges=(), height=60):
    """`over` holds (cell, picture) or (cell, picture, x, y). A cell is 145 by 80 pixels."""
    with xlsxwriter.Workbook(path, {"strings_to_urls": False}) as book:
        sheet = book.add_worksheet()
        sheet.set_column(0, 5, 20)
        for cells in merges:
            sheet.merge_range(cells, "")
        for number, row in enumerate(rows):
            sheet.set_row(number, height)
            sheet.write_row(number, 0, row)
        for cell, content, *offsets in over:
            options = dict(zip(("x_offset", "y_offset"), offsets, strict=False))
            sheet.insert_image(cell, io.BytesIO(content), options)
        for cell, content in inside:
            sheet.embed_image(cell, io.BytesIO(content))
    return path


def wps_workbook(path, rows, by_cell):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
        for cell in by_cell:
            sheet.write_formula(cell, f'=_xlfn.DISPIMG("ID_{cell}",1)', None, f'=DISPIMG("ID_{cell}",1)')
    pictures = links = ""
    with ZipFile(path, "a") as archive:
        for cell, content in reversed(by_cell.items()):
            archive.writestr(f"xl/media/{cell}.png", content)
            links += f'<Relationship Id="r{cell}" Type="x/image" Target="media/{cell}.png"/>'
            pictures += (
                f'<etc:cellImage><xdr:pic><xdr:nvPicPr><xdr:cNvPr id="2" name="ID_{cell}"/></xdr:nvPicPr>'
                f'<xdr:blipFill><a:blip r:embed="r{cell}"/></xdr:blipFill></xdr:pic></etc:cellImage>'
            )
        spaces = " ".join(f'xmlns:{prefix}="urn:{prefix}"' for prefix in ("etc", "xdr", "a", "r"))
        archive.writestr("xl/cellimages.xml", f"<etc:cellImages {spaces}>{pictures}</etc:cellImages>")
        archive.writestr("xl/_rels/cellimages.xml.rels", f"<Relationships>{links}</Relationships>")
    return path


def pictures_read(path, *keys, hosts=()):
    """Each case's pictures as a run keeps them, and the faults."""
    source, faults, kept = DatasetSource(path, path.name, images=keys), Faults(), {}
    with Images(path, keys, tuple(hosts)) as images:
        cases = list(
            images.kept(images.checked(read_cases(source, faults), "", "", faults), kept.update, faults)
        )
    return [[kept.get(image.hash) for image in case.images] for case in cases], faults
