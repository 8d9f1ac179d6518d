"""``python -m motif_bench``."""

from motif_bench.cli import app

if __name__ == "__main__":
    app(prog_name="motif-bench")
