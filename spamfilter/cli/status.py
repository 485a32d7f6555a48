"""`spamfilter status`"""

from typer import Exit

from spamfilter import home
from spamfilter.cli.options import Json, ModelPath, User
from spamfilter.cli.output import STARTER_NOTE, show, write
from spamfilter.profile.profile import Profile
from spamfilter.profile.status import Status, current_status
from spamfilter.reports.rows import json_line


def status(model: ModelPath = None, user: User = None, as_json: Json = False) -> None:
    """Show the model, its errors, and if retraining is due.

    Exit 1 if a profile is damaged.
    """
    found = current_status(Profile(home.folder(), model, user))
    if as_json:
        write(json_line(found))
    else:
        show(_lines(found))
    if found.faults:
        raise Exit(1)


def _lines(found: Status) -> list[str]:
    mail = ", ".join(f"{count:,} {name}" for name, count in found.classes.items())
    lines = [
        f"Model:       {found.model}{' (the starter)' if found.starter else ''}",
        f"Network:     {found.chosen}",
        f"Trained:     {found.trained_at}, on {mail}",
        *(f"             {source}" for source in found.sources[:10]),
    ]
    if spam := found.test["spam"]:
        counted = (
            f"{spam[name]['count']:,} of {spam[name]['total']:,} {words}"
            for name, words in (
                ("false_positives", "ham called spam"),
                ("missed_spam", "spam missed"),
                ("unsure", "unsure"),
            )
        )
        lines.append(f"Test:        {', '.join(counted)}")
    else:
        lines.append(
            f"Test:        {found.test['by_class']['accuracy']['rate']:.1%} filed correctly"
        )
    lines += [
        f"Corrections: {found.corrections['spam']:,} spam, {found.corrections['ham']:,} ham; "
        f"{found.corrections_since_training:,} since training",
        f"Retraining:  {found.retraining_reason or 'not due'}",
    ]
    if found.users:
        lines.append(f"Users:       {found.users:,} with a profile of their own")
    if found.stale:
        lines.append(
            f"Stale:       {found.stale:,} profile(s) must be fitted again at each start. "
            "Run `spamfilter learn --refresh`."
        )
    lines += [f"Fault:       {fault}" for fault in found.faults]
    return [*lines, STARTER_NOTE] if found.starter else lines
