"""Which files `make install` puts where, and that `make uninstall` takes them away."""

import os
import re

import pytest

from tests.install.user import SONAME, VERSION, files_in, make, needed_by, run


def expected_files(bin, lib, include, data, man):
    libraries = ["libingot.a", "libingot_convert.a", "libingot.so", SONAME]
    packages = ["pkgconfig/ingot.pc", "pkgconfig/ingot-convert.pc"]
    packages += ["cmake/ingot/ingot-config.cmake", "cmake/ingot/ingot-config-version.cmake"]
    return {
        f"{bin}/ingot",
        f"{man}/man1/ingot.1",
        f"{data}/bash-completion/completions/ingot",
        f"{include}/ingot.h",
        f"{include}/ingot_convert.h",
        *(f"{lib}/{name}" for name in [*libraries, f"libingot.so.{VERSION}", *packages]),
    }


def files_under(prefix):
    folders = "bin", "lib", "include", "share", "share/man"
    return expected_files(*(prefix + folder for folder in folders))


ODD = '/it\'s a "b" & c#@d'
LAYOUTS = [
    ([], files_under("usr/local/")),
    (["PREFIX=/usr/"], files_under("usr/")),
    (["PREFIX="], files_under("")),
    ([f"PREFIX={ODD}"], files_under(f"{ODD[1:]}/")),
    (
        ["PREFIX=/p", "BINDIR=/b b", "LIBDIR=lib64", "INCLUDEDIR=/p/i", "DATADIR=/d", "MANDIR=/m"],
        expected_files("b b", "p/lib64", "p/i", "d", "m"),
    ),
]


@pytest.mark.parametrize(("folders", "expected"), LAYOUTS)
def test_uninstall_removes_exactly_what_was_installed(folders, expected, full_build, tmp_path):
    stage = tmp_path / "a stage"
    make(full_build, "install", f"DESTDIR={stage}", *folders)
    assert files_in(stage) == expected

    neighbours = {f"{name}.other" for name in expected if "/cmake/" not in name}
    for name in neighbours:
        (stage / name).touch()
    make(full_build, "uninstall", f"DESTDIR={stage}", *folders)
    assert files_in(stage) == neighbours
    assert not list(stage.rglob("ingot"))
    make(full_build, "uninstall", f"DESTDIR={stage}", *folders)


def test_a_prefix_may_start_at_home_or_in_the_current_folder(full_build, tmp_path):
    make(full_build, "install", "PREFIX=~/.local", HOME=str(tmp_path))
    make(full_build, "install", f"PREFIX={os.path.relpath(tmp_path, full_build)}/near")
    assert files_in(tmp_path / ".local") == files_in(tmp_path / "near") == files_under("")
    assert f"prefix={tmp_path}/near\n" in (tmp_path / "near/lib/pkgconfig/ingot.pc").read_text()


def test_pkg_config_gives_back_a_prefix_with_odd_characters(full_build, tmp_path):
    make(full_build, "install", f"DESTDIR={tmp_path}", f"PREFIX={ODD}")
    script = 'eval "printf %s $(pkg-config --cflags ingot)"'
    found = run("sh", "-c", script, PKG_CONFIG_LIBDIR=f"{tmp_path}{ODD}/lib/pkgconfig")
    assert found == f"-I{ODD}/include"


def test_everyone_can_read_the_files_and_they_name_no_stage_or_tree(full_build, tmp_path):
    make(full_build, "install", f"DESTDIR={tmp_path}", umask=0o077)
    for path in tmp_path.rglob("*"):
        is_program = path.parent.name == "bin" or ".so" in path.name
        assert path.stat().st_mode & 0o777 == (0o755 if path.is_dir() or is_program else 0o644)
        if path.is_file():
            content = os.readlink(path).encode() if path.is_symlink() else path.read_bytes()
            assert bytes(tmp_path) not in content and bytes(full_build) not in content


def test_installing_again_does_not_write_into_a_file_that_is_in_use(full_build, tmp_path):
    make(full_build, "install", f"PREFIX={tmp_path}")
    with open(tmp_path / "lib" / SONAME, "rb") as in_use:
        make(full_build, "install", f"PREFIX={tmp_path}")
        assert os.fstat(in_use.fileno()).st_nlink == 0


@pytest.mark.parametrize("build", ["full_build", "bare_build"])
def test_install_keeps_the_settings_of_the_build_and_writes_nothing_in_it(build, request, tmp_path):
    tree = request.getfixturevalue(build)
    before = {path: path.stat().st_mtime_ns for path in tree.rglob("*")}
    make(tree, "install", f"DESTDIR={tmp_path}")
    assert {path: path.stat().st_mtime_ns for path in tree.rglob("*")} == before


def test_settings_that_install_is_given_come_before_those_of_the_build(full_build):
    for said in (
        make(full_build, "--dry-run", "install", "CFLAGS=-O3"),
        make(full_build, "--dry-run", "install", CFLAGS="-O3"),
    ):
        assert "-DINGOT_NO_SIMD -O3 " in said and "-O0" not in said


@pytest.mark.skipif(not os.access("/etc/ld.so.cache", os.W_OK), reason="this user is not root")
def test_the_loader_is_told_unless_the_files_are_staged(full_build, tmp_path):
    for goal in "install", "uninstall":
        assert "(refreshed)" in make(
            full_build, goal, f"PREFIX={tmp_path}", "LDCONFIG=echo (refreshed)"
        )
        assert "(refreshed)" not in make(
            full_build, goal, f"DESTDIR={tmp_path}", "LDCONFIG=echo (refreshed)"
        )


def test_cmake_finds_the_package_for_the_versions_that_it_can_serve(full_build, tmp_path):
    major, minor, _ = map(int, VERSION.split("."))
    served = ["", f"{major}", f"{VERSION} EXACT", f"0.1...{VERSION}", f"0.1...<{major + 1}"]
    refused = ["0.1", f"{major}.{minor + 1}", f"{major + 1}", f"0.1...<{VERSION}"]
    lines = ["cmake_minimum_required(VERSION 3.19)", "project(app NONE)"]
    for wanted in served + refused:
        lines += [f"find_package(ingot {wanted} QUIET PATHS {tmp_path}/prefix NO_DEFAULT_PATH)"]
        lines += [f'message(STATUS "[{wanted}] ${{ingot_FOUND}}")']
    (tmp_path / "CMakeLists.txt").write_text("\n".join(lines))
    make(full_build, "install", f"PREFIX={tmp_path}/prefix")
    said = run("cmake", "-S", tmp_path, "-B", tmp_path / "app")
    assert re.findall(r"\[(.*)\] 1", said) == served


def test_a_bare_build_needs_only_the_c_library(bare_build, full_build):
    for name in "ingot", "libingot.so":
        assert needed_by(bare_build / "build" / name) <= {"libc.so.6", "libm.so.6"}
        assert "libopenblas.so.0" in needed_by(full_build / "build" / name)


def test_make_says_which_packages_it_misses(full_build, tmp_path):
    said = make(full_build, "--dry-run", "ZSTD=0", PKG_CONFIG_LIBDIR=str(tmp_path))
    missed = set(re.findall(r"is off; the packages (\S+)", said)) - {"libopenblas-serial-dev"}
    media = {"libpng-dev", "libjpeg-dev", "libstb-dev", "libsndfile1-dev", "libsoxr-dev"}
    assert missed == {"libutf8proc-dev", "zlib1g-dev", *media}
