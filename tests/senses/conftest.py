import pytest


@pytest.fixture
def write(tmp_path):
    """Write lines to a file in the test's folder, and return its path."""

    def write(name, *lines):
        path = tmp_path / name
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return path

    return write


@pytest.fixture
def ppdb(write):
    """Write made-up PPDB 2.0 rules, each from a phrase, a paraphrase, a score and Independent."""

    def rule(a, b, score, independent=0):
        features = (
            f"-logp(e1|e2,LHS)=2.5 NotIndependent=0.99 PPDB2.0Score={score} PPDB1.0Score=7.2 "
            f"MVLSASim=NA Independent={independent}"
        )
        return f"[NN] ||| {a} ||| {b} ||| {features} ||| 0-0 ||| Equivalence"

    return lambda *rules: write("ppdb.txt", *(r if isinstance(r, str) else rule(*r) for r in rules))
