"""Scripts without a `__main__` guard, whose estimators exist nowhere else."""

import importlib
import pickle
import signal
import subprocess
import sys
import threading
import time
import warnings

import numpy as np
import psutil

from tenfold import Tenfold
from tenfold.client.pickling import pickled
from tests.servers import environment

SCRIPT = """
import os, sys, time
import numpy as np
from tenfold import Tenfold

class Mine:
    def __init__(self, seconds):
        self.seconds, self.caller = seconds, os.getpid()

    def fit(self, X, y):
        print("fitting", os.getpid(), file=sys.stderr, flush=True)
        if os.getpid() != self.caller:
            open("helped", "w").close()
        while not os.path.exists("helped"):
            time.sleep(0.01)
        time.sleep(self.seconds)

    def predict(self, X):
        return np.full(len(X), float(os.getpid()))

X = np.arange(40.0).reshape(20, 2)
folds = dict(method="kfold", k=4)
result = Tenfold(workers=2).studies.error(X=X, y=X[:, 0], learners=[Mine({seconds})], resampling=folds)
print(len(set(result.predictions["y_pred"])))
print([name for name in ("fastapi", "starlette", "sqlalchemy", "httpx", "uvicorn") if name in sys.modules])
"""


def start(tmp_path, seconds):
    (tmp_path / "script.py").write_text(SCRIPT.format(seconds=seconds))
    (scratch := tmp_path / "scratch").mkdir()
    variables = environment() | {"TMPDIR": str(scratch)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "script.py"], cwd=tmp_path, env=variables, **pipes)


def test_fits_run_on_several_processes_and_leave_nothing(tmp_path):
    out, log = start(tmp_path, 0).communicate(timeout=200)
    assert out.splitlines() == ["2", "[]"], log
    assert not any(psutil.pid_exists(int(line.split()[1])) for line in log.splitlines())
    assert not list((tmp_path / "scratch").iterdir())


def test_ctrl_c_stops_every_fit(tmp_path):
    script = start(tmp_path, 1000)
    fitting = [int(script.stderr.readline().split()[1]) for _ in range(2)]
    script.send_signal(signal.SIGINT)
    assert "KeyboardInterrupt" in script.communicate(timeout=60)[1]
    assert not any(map(psutil.pid_exists, fitting))


def test_importing_loads_no_heavy_library():
    code = "import sys; from tenfold import Tenfold; Tenfold(); assert not {'numpy', 'pydantic'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, env=environment())


def test_workers_run_the_code_that_the_caller_holds(tmp_path, monkeypatch):
    (source := tmp_path / "edited_model.py").write_text("def answer(): return 'held'")
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("edited_model")
    source.write_text("def answer(): return 'saved later'")
    plan = pickled(module.answer)
    del sys.modules["edited_model"]
    assert pickle.loads(plan)() == "held"


def test_studies_in_two_threads_leave_the_warning_filters_alone():
    class Slow:
        def fit(self, X, y):
            started.set()
            time.sleep(0.05)

        def predict(self, X):
            return X[:, 0]

    def study(folds):
        X, resampling = np.arange(40.0).reshape(20, 2), {"method": "kfold", "k": folds}
        Tenfold(workers=1).studies.error(X=X, y=X[:, 1], learners=[Slow()], resampling=resampling)

    started = threading.Event()
    study(2)  # Imports add filters of their own.
    started.clear()
    before, first = list(warnings.filters), threading.Thread(target=study, args=(2,))
    first.start()
    started.wait(60)
    study(4)
    first.join()
    assert warnings.filters == before
