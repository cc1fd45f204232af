"""Prints "PASSED FAILED" for a `bazel test` run, given its --build_event_json_file.

The events name this run's test.xml files, so stale ones are never counted. Why a case was
skipped goes to stderr, since that tells which kernels this CPU could not run.
"""

import json
import sys
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse
from xml.etree import ElementTree


def read_cases(result: dict[str, Any]) -> list[ElementTree.Element]:
    for output in result.get("testActionOutput", []):
        if output["name"] == "test.xml":
            try:
                report = ElementTree.parse(unquote(urlparse(output["uri"]).path))
            except ElementTree.ParseError:
                # The test was killed while it wrote.
                return []
            return list(report.iter("testcase"))
    return []


def count_cases(result: dict[str, Any]) -> tuple[int, int]:
    passed = failed = 0
    for case in read_cases(result):
        tags = {child.tag for child in case}
        if tags & {"failure", "error"}:
            failed += 1
        elif (skipped := case.find("skipped")) is not None:
            reason = skipped.get("message", "").strip().rpartition("\n")[2]
            print(f"skipped {case.get('classname')}.{case.get('name')}: {reason}", file=sys.stderr)
        elif case.get("status") != "notrun":
            passed += 1
    # A test can crash after its last case.
    return passed, max(failed, int(result.get("status") != "PASSED"))


def main() -> None:
    passed = failed = 0
    for line in Path(sys.argv[1]).read_text().splitlines():
        event = json.loads(line)
        if "testResult" in event:
            cases_passed, cases_failed = count_cases(event["testResult"])
            passed += cases_passed
            failed += cases_failed
        elif "targetCompleted" in event["id"] and not event.get("completed", {}).get("success"):
            failed += 1
    print(passed, failed)


if __name__ == "__main__":
    main()
