"""The names of a form's part, as clients write them."""

import pytest

from domain.core.errors import ApiError
from server.http.forms import _names


@pytest.mark.parametrize(
    ("parameters", "names"),
    [
        ('name="hashtags[]"', ("hashtags", None)),
        ('Name="file"; FileName=""', ("file", "")),
        ('filename="Отчёт; name=x.pdf"; name=file;', ("file", "Отчёт; name=x.pdf")),
        ('name="file"; filename="5" disk.txt"', ("file", '5" disk.txt')),
        ('name="file"; filename="<a>%0Ab"', ("file", "<a> b")),
        ("name=file; filename*=UTF-8''%E8%AA%9E.txt; filename=a.txt", ("file", "語.txt")),
        ('name="file"; filename="\udcff.txt"', ("file", "?.txt")),
    ],
    ids=range(7),
)
def test_names_are_read(parameters, names):
    assert _names(f"form-data; {parameters}") == names


@pytest.mark.parametrize("parameters", ['filename="' + ";" * 8000, "filename*=a; filename*0=b"], ids=["long", "mixed"])
def test_names_that_cannot_be_read_are_refused(parameters):
    with pytest.raises(ApiError, match=r"semicolons|cannot be read"):
        _names(f"form-data; name=file; {parameters}")
