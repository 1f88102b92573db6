"""`demo`."""

from argparse import Namespace

from service.alerts.event_wording import message_for
from service.cli.terminal import say
from service.demo import run_demo
from storage.records import dumps


def demo(arguments: Namespace) -> int:
    result = run_demo()
    if arguments.json:
        print(dumps(result.event))
        return 0
    say(("An example page, two example agents and a webhook receiver, all on this machine.", "dim"))
    for step in result.steps:
        say((step, "dim"))
    message = message_for(result.event)
    say()
    say((message.title, "bold red"))
    for line in message.as_text().split("\n"):
        say(line.lstrip(), indent=len(line) - len(line.lstrip()))
    say()
    say(("That is the chat form; --json shows the webhook's body. Next: ruledrift rules, audit or serve.", "dim"))
    return 0
