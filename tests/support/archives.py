"""Edits zip archives in memory."""

import io
from zipfile import ZipFile


def rewrite_member(archive_bytes, name_suffix, transform):
    """Return the archive with `transform` applied to members whose names end in `name_suffix`."""
    output = io.BytesIO()
    with ZipFile(io.BytesIO(archive_bytes)) as source, ZipFile(output, "w") as destination:
        for name in source.namelist():
            content = source.read(name)
            destination.writestr(
                name, transform(content) if name.endswith(name_suffix) else content
            )
    return output.getvalue()
