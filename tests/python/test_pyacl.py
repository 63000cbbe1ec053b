"""`import acl`, in programs of their own."""

import sys
import textwrap
from pathlib import Path

import pytest
from support import ROOT, execute, line_of

EXAMPLE = ROOT / "examples/pyacl_pipeline.py"
TOTALS = "after batch 1: 1.0 10.0 100.0 1000.0\nafter batch 2: 3.0 30.0 300.0 3000.0\n"


@pytest.fixture(scope="module")
def scale(sdk, tmp_path_factory):
    path = tmp_path_factory.mktemp("pyacl") / "scale.o"
    done = execute([sdk.root / "bin/bisheng", "--aicore-only", "-c", ROOT / "examples/scale.asc", "-o", path])
    assert done.returncode == 0, done.stderr
    return path


@pytest.fixture
def run_script(run, tmp_path):
    def run_script(text, *arguments):
        (tmp_path / "main.py").write_text(textwrap.dedent(text))
        return run("main.py", *arguments)

    return run_script


def source_of(result, path):
    location = result["locations"][0]
    assert location["physicalLocation"]["artifactLocation"]["uri"].endswith(path.name)
    return path.read_text().splitlines()[line_of(location) - 1]


def test_conventions(run, scale):
    done = run(Path(__file__).with_name("pyacl_conventions.py"), scale)
    assert (done.status, done.stdout, done.stderr) == (0, "done\n", "")


def test_the_example_under_set_env_needs_no_package(sdk):
    shell = ["bash", "-c", 'source "$0/set_env.sh" && "$@"', sdk.root]
    done = execute([*shell, sys.executable, "-S", EXAMPLE], env={"PYTHONPATH": ""})
    assert (done.returncode, done.stdout, done.stderr) == (0, TOTALS, "")


def test_the_example_without_its_wait(run):
    done = run(EXAMPLE, "--forget-wait")
    assert (done.status, done.rules) == (66, ["stream-race"])
    assert "reduce_async" in source_of(done.results[0], EXAMPLE)


def test_refusals_are_findings_at_the_users_line(run_script, tmp_path):
    done = run_script("""
        import acl
        from acl.media import dvpp_malloc

        def attempt(call):
            try:
                print(call())
            except (NotImplementedError, ValueError) as error:
                print(type(error).__name__)

        acl.rt.set_device(0)
        device, _ = acl.rt.malloc(64, 0)
        attempt(lambda: acl.mdl.load_from_file("resnet50.om"))
        attempt(lambda: acl.mdl.create_desc())
        attempt(lambda: dvpp_malloc(64))
        attempt(lambda: acl.rt.memcpy_batch())
        attempt(lambda: acl.util.ptr_to_bytes(device, 64))
        attempt(lambda: acl.util.ptr_to_bytes(8, 64))
    """)
    assert done.stdout.splitlines() == ["(0, 207000)", *["NotImplementedError"] * 3, *["ValueError"] * 2]
    assert done.rules[:5] == [*["unsupported"] * 4, "host-device-access"]
    for result, words, call in zip(
        done.results,
        ["offline models (.om", "offline models", "acl.media.dvpp_malloc", "acl.rt.memcpy_batch", "device", "0x8"],
        ["load_from_file", "create_desc", "dvpp_malloc(64)", "memcpy_batch", "(device, 64)", "(8, 64)"],
        strict=True,
    ):
        assert words in result["message"]["text"]
        assert call in source_of(result, tmp_path / "main.py")


def test_c_cannot_load_an_offline_model_either(run, tmp_path):
    (tmp_path / "main.c").write_text(
        '#include "acl/acl.h"\nint main(void) { uint32_t id; return aclmdlLoadFromFile("a.om", &id) != 207000; }\n'
    )
    done = run("--error-exitcode", "0", "main.c")
    assert (done.status, done.rules) == (0, ["unsupported"])
    assert "offline models" in done.stderr


def test_an_exception_callback(run_script, scale):
    script = """
        import sys
        import acl
        from acl import rt

        rt.set_device(0)
        stream, _ = rt.create_stream()
        rt.set_exception_info_callback(lambda info: print(rt.get_stream_id_from_exception_info(info)))
        function, _ = rt.binary_get_function(rt.binary_load_from_file(sys.argv[1], [])[0], "Scale")
        nulls, _ = rt.malloc(16, 0)
        rt.memset(nulls, 16, 0, 16)
        rt.launch_kernel(function, 1, nulls, 16, stream)
        if rt.synchronize_stream(stream) != 0:
            print(rt.stream_get_id(stream)[0])
    """
    reported, expected = run_script(script, scale).stdout.split()
    assert reported == expected


def test_callbacks_that_are_still_queued_at_exit_run(run_script):
    done = run_script("""
        import time
        import acl
        from acl import rt

        def serve():
            while True:
                rt.process_report(-1)

        def slowly(word):
            time.sleep(0.1)
            print(word)

        rt.set_device(0)
        (first, _), (second, _), (event, _) = rt.create_stream(), rt.create_stream(), rt.create_event()
        rt.subscribe_report(acl.util.start_thread(serve, None)[0], second)
        rt.launch_host_func(first, slowly, "host function")
        rt.record_event(event, first)
        rt.stream_wait_event(second, event)
        rt.launch_callback(slowly, "blocking", 1, second)
        for _ in range(1000):  # most of these come too late, and must not enter the dying interpreter
            rt.launch_callback(time.sleep, 0.01, 0, second)
    """)
    assert (done.status, done.stdout, done.stderr) == (0, "host function\nblocking\n", "")
