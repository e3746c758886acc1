import ctypes
import subprocess

from graphwell import _native
from helpers import CHECKOUT, run_python


def test_structures_match_the_header(tmp_path):
    checks = []
    for kind in ctypes.Structure.__subclasses__():
        if kind.__module__.startswith(_native.__name__):
            name = "gw" + "".join(f"_{c.lower()}" if c.isupper() else c for c in kind.__name__)
            checks.append(f"sizeof({name}) == {ctypes.sizeof(kind)}")
            for field, _ in kind._fields_:
                member = getattr(kind, field)
                checks.append(f"offsetof({name}, {field}) == {member.offset}")
                checks.append(f"sizeof(({name} *)0)->{field} == {member.size}")
    checks += [
        f"GW_ECANCELED == {len(_native._EXCEPTIONS)}",
        f"GW_BF16 == {len(_native.DTYPES) - 1}",
        f"GW_MAX_TENSORS == {_native.MAX_TENSORS}",
    ]
    assert len(checks) > 200
    source = tmp_path / "check.c"
    source.write_text(
        '#include "graphwell_train.h"\n' + "".join(f'_Static_assert({c}, "{c}");\n' for c in checks)
    )
    subprocess.run(["cc", "-fsyntax-only", "-I", CHECKOUT / "include", source], check=True)


def test_the_command_comes_along_and_no_framework_does(store):
    assert "3,000" in run_python("-m", "graphwell", "info", store.path)
    modules = run_python("-c", "import sys, graphwell; print(*sys.modules)").split()
    assert not {"torch", "scipy", "dgl"} & set(modules)
