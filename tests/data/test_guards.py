import pytest

from stsfinegrain.errors import InputError
from stsfinegrain.io.atomic import refuse_overwriting
from stsfinegrain.io.files import check_version


def test_an_output_may_be_neither_an_input_nor_another_output(write, tmp_path):
    source, new = write("text"), tmp_path / "new"
    (tmp_path / "link").hardlink_to(source)
    refuse_overwriting([new, None], [source, None, "a name " * 100, 3])
    with pytest.raises(InputError, match="itself an input"):
        refuse_overwriting(tmp_path / "link", [str(source)])
    with pytest.raises(InputError, match="by another output"):
        refuse_overwriting([new, str(new)], [])


@pytest.mark.parametrize(
    ("version", "message"), [(3, "up to 2. Upgrade"), (0, "damaged"), ("1", "damaged")]
)
def test_only_a_known_version_is_read(version, message):
    assert [check_version(known, 2, "file") for known in (1, 2)] == [1, 2]
    with pytest.raises(InputError, match=f"file .*{message}"):
        check_version(version, 2, "file")
