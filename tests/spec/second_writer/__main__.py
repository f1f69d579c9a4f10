"""Makes the kit's later cases, from the specification and with none of the library's code.

Usage: python tests/spec/second_writer TABLES TRAINED OUT, with format-tests/ on PYTHONPATH.

TABLES has every ending of up to four pieces, and KBBvKN. TRAINED has KRvKN at default effort,
KRvK at max, and KPvK's WDL with regions. The true tables in codec 7 are taken from the kit.
CI compares what this makes with the kit, which is frozen.
"""

import sys
from pathlib import Path

import broken_headers
import broken_streams
import codec_edges
import guided
import halved
import invented
import regional
import standalone
import true_cases
from excerpt import Truth


def main(tables: str, trained: str, out: str) -> None:
    truth = Truth(Path(tables))
    modules = invented, codec_edges, broken_headers, broken_streams, halved
    others = [module.make() for module in modules]
    others.append(regional.make(Path(tables), Path(trained)))
    others.append(standalone.make(truth))
    for cases in true_cases.make(truth), guided.make(Path(tables), Path(trained)), *others:
        for case in cases:
            case.save(Path(out))


if __name__ == "__main__":
    main(*sys.argv[1:])
