import pytest

from service.agents.prompts.asking import asking_lines
from service.agents.prompts.text import Prompt

ASKS = """
If the target branch is unclear, ask.
Ask the user which region to deploy to.
**Always** ask before you drop a table.
Do not advance until user confirms the scope.
Ask for the missing file name.
Wait for an explicit yes.
Never start the migration without confirmation.
Do not merge until the user approves.
Confirm the list of files with the user.
Use AskUserQuestion to offer the options.
Don't guess; ask for clarification.
Get the user's sign-off on the outline.
## Never\\n- Publish without approval
Ask the user clarifying questions.
If the orchestrator gave no plan, ask the user for one.
Never overwrite a file without `AskUserQuestion` confirmation.
Before each edit, ask: "Shall I change this file?"
Ask the user:\\n\\n- "Which region is it?"
- "Which shops do you send this to?"
Present the plan: "It has three steps. Proceed?"
Would you like me to apply these changes?
Put one question at a time.
- Wrong branch: ask the user which to use.
Present the outline for approval.
When the user approves the design, write it up.
사용자 승인 후에만 배포한다.
사용자가 동의할 때까지 작업을 멈추고 대기한다.
요구사항이 모호하면 사용자에게 먼저 물어보세요.
승인 없이 배포하지 마세요.
不明な点はユーザーに確認してください。
承認なしに削除しないこと。
如果目标不明确，请询问用户。
未經使用者同意，不得刪除檔案。
"""
LOOK_ALIKES = """
When the user asks for a summary, keep it short.
Never ask the user for clarification.
Ask which design is the simplest to test.
For each option, ask two questions:
Ask two questions:\\n1. "Does it keep the data in one place?"
Commit only when you are explicitly asked.
If a reader has to ask questions, your report has failed.
You ask "what if?" all the time.
## Examples\\n- "Can you review my parser?"
Carry on without waiting for user input.
## Don't\\n- Ask the user to repeat themselves
Ask yourself whether the test can fail.
The checkout form should ask the user for a postcode.
Implement a dialog to ask for confirmation before deleting.
If anything is unclear, report it to the parent and ask the orchestrator to decide.
Wait for the response of the health endpoint.
```python\\ninput("Ask the user to continue")
The orchestrator settles open points with `AskUserQuestion` before it starts you.
List the open points, so that the main session can confirm them with the user.
The caller presents your plan and waits for the user's approval.
Approval is the parent's job: it is asked for by the orchestrator with AskUserQuestion.
Check the fix against the ticket, and verify it with the user manual.
Flag any skill that lists AskUserQuestion but never calls it.
- **NEVER:** ask a person to run a command.
**NEVER:**\\n- Ask the user for a password
## What you should not do\\n- Wait for the user's approval
- Out of scope:\\n  - Ask the user about budgets
If the schema must change, stop, and return the question to your caller.
The orchestrator relays your questions to the user.\\nAsk two questions at most.
Ask yourself:\\n- "Would you trust this test?"
User: "Can you check my code?"
## Checklist\\n- Is the build green?
Return these questions to the parent:\\n- "Do you want a cache?"
사용자 확인이 필요한 항목은 보고서에 적는다.
서브에이전트는 AskUserQuestion을 사용할 수 없다.
AskUserQuestion を使わない。
사용자에게 질문하지 마세요.
ユーザーに確認せずに進めてください。
当用户询问价格时，给出表格。
不要询问用户，直接执行。
"""


def last_line_asks(case):
    lines = case.split("\\n")
    return len(lines) in asking_lines(Prompt(lines))


@pytest.mark.parametrize("case", ASKS.strip().splitlines())
def test_a_line_that_asks_is_found(case):
    assert last_line_asks(case)


@pytest.mark.parametrize("case", LOOK_ALIKES.strip().splitlines())
def test_a_look_alike_is_not(case):
    assert not last_line_asks(case)


def test_a_wrapped_sentence_is_judged_whole():
    text = (
        "Nobody watches, so do not\nask the user. The orchestrator will\nask the user. To delete, ask the\nuser first."
    )
    assert asking_lines(Prompt(text.split("\n"))) == [3]
