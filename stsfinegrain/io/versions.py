"""The one check of a stored file's format version."""

from stsfinegrain.errors import InputError


def check_version(version: object, newest: int, where: object) -> int:
    """Return a file's version if it is from 1 to `newest`. `where` names the file in an error."""
    if type(version) is not int or version < 1:
        raise InputError(
            f"{where} is damaged: its format version is {version!r:.40}, not a whole number from 1."
        )
    if version > newest:
        raise InputError(
            f"{where} has the newer format version {version}, and this release reads up to "
            f"{newest}. Upgrade stsfinegrain."
        )
    return version
