"""Installs plug-in packages into a directory on the import path."""


def write_distribution(directory, name, entry_points):
    """Write the metadata that pip would. `entry_points` maps group -> name -> "module:name"."""
    metadata_directory = directory / f"{name}-1.0.dist-info"
    metadata_directory.mkdir(exist_ok=True)
    (metadata_directory / "METADATA").write_text(f"Name: {name}\nVersion: 1.0\n")
    lines = []
    for group, values in entry_points.items():
        lines += [f"[{group}]", *(f"{key} = {value}" for key, value in values.items())]
    (metadata_directory / "entry_points.txt").write_text("\n".join(lines))
