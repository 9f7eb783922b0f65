"""Tries each part in turn, and says how to mend what fails."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from assistant.channels.terminal.output import Status
from assistant.cli.doctor import checks
from assistant.cli.doctor.checks import Finding, Findings
from assistant.settings import Settings
from assistant.wiring import Runtime
from core.errors import Problem
from core.events import Reporter


async def examine(settings: Settings) -> bool:
    """False if anything has to be mended."""
    status, failures = Status(), 0
    reporter = Reporter(settings.language, status)

    def show(part: str, finding: Finding) -> None:
        nonlocal failures
        failures += finding.verdict == "fail"
        mark, name = reporter.say(f"doctor_{finding.verdict}"), reporter.say(f"doctor_part_{part}")
        status.print(f"{mark:<7} {name}: {finding.text.say(reporter.language)}")

    async def check(part: str, findings: Findings) -> bool:
        before = failures
        try:
            async for finding in findings:
                show(part, finding)
        except Problem as problem:
            show(part, Finding("fail", problem))
        except OSError as error:
            show(part, Finding("fail", Problem("bad_file", path=error.filename, reason=error.strerror)))
        return failures == before

    await check("folder", checks.check_folder(settings))
    has_database = await check("database", checks.check_database(settings))
    # A missing key or persona must not keep the other parts from being tried.
    usable = settings
    if not await check("keys", checks.check_keys(settings)):
        usable = replace(settings, main_model="", helper_model="", openrouter_api_key="")
    runtime = None
    with suppress(Problem):  # the checks above have said why
        runtime = Runtime(replace(usable, persona=Path(os.devnull))) if has_database else None
    try:
        await check("telegram", checks.check_telegram(settings, runtime))
        await check("web", checks.check_web(settings))
        if runtime:
            with suppress(Problem):  # the check of the index will say why
                await runtime.user().memory.index.wait_for_model(Reporter(reporter.language, status))
            for part, findings in checks.WITH_RUNTIME.items():
                if part != "models" or usable is settings:
                    await check(part, findings(runtime))
            await check("persona", checks.check_persona(settings))
        else:
            print(reporter.say("doctor_rest_skipped"))
    finally:
        if runtime:
            await runtime.close()
    print(reporter.say("doctor_to_mend", count=failures) if failures else reporter.say("doctor_all_well"))
    return not failures
