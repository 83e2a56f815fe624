import subprocess
import sys

PROGRAM = """
import sys, threading, time, onnxruntime, memgrpc
begun, build = threading.Event(), onnxruntime.InferenceSession

def slowly(*given, **named):
    begun.set()
    time.sleep(0.5)
    session = build(*given, **named)
    print("built", flush=True)
    return session

onnxruntime.InferenceSession = slowly
with memgrpc.open(sys.argv[1]):
    begun.wait()
"""


def test_an_exit_waits_for_a_model_that_is_being_built(tmp_path):
    words = [sys.executable, "-c", PROGRAM, tmp_path]
    assert "built" in subprocess.run(words, capture_output=True, text=True, timeout=120).stdout
