import pytest

from service.agents.prompts.asking import asking_lines
from service.agents.prompts.handed_over import words_for_subagents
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
- "Which shops do you send this to?"
Present the plan: "It has three steps. Proceed?"
Would you like me to apply these changes?
Put one question at a time.
- Wrong branch: ask the user which to use.
Present the outline for approval.
When the user approves the design, write it up.
Ask for the name of the bucket.
Ask a few pointed questions about the audience.
Two configs match: ask which to keep.
| No lock file | Ask the user how to install |
Ask the user whether the cookie banner is in scope.
Offer the user three options.
Defer to the user for naming decisions.
Wait for each answer before you go on.
Confirm the title, the date, and the venue with the user.
I am a release helper.\\nI check with you before each tag.
I will ask you which branch to use.
I will ask the user which branch to use.
Read the name from the manifest; otherwise ask which package is meant.
Find the region (from the config, or ask).
If the key is absent, tell the user and request a new one.
Present AskUserQuestion with both layouts.
Ask if you don't know.
Wait for the user's final answer.
Never tag without the user replying.
Report the error with the parent ID, and request clarification.
Ask the user for a topic.\\nWait for their reply.\\nGet their approval.\\nAsk: "Which part was hard?"
When the user names a goal: ask what stands in its way.
Name the stray files, and ask whether to keep them.
Never force-push without an explicit "yes".
Show the list to the user and confirm that it is whole.
## Anti-patterns\\n- Guessing. If the brief is silent, ask the user.
ユーザーに手順を書いてもらう。
## When to stop and ask
Only ask if the answer changes the design.
Pose one short question at a time.
Ask: "Overwrite the file? (y/n)"
Task(prompt="Tidy the imports, and check with me first.")
删除之前先问我。
削除する前に私に確認してください。
지우기 전에 나에게 확인해.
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
Ask me to review your code.
## Ask me about
## When to seek clarification
Record each question that you would ask the user.
Mark each gap as `TODO: confirm with the user`.
If it is a draft, flag that it can't be built until the user approves.
Users get a link by email and must confirm before they sign in.
Request human review of the pull request.
Get the user input from the prompt.
5. User approves the fix
Show the menu again until the user picks "x".
ユーザーに確認を促してください。
Record a preference such as "always ask before a push" in the notes.
Hand the commit over (the parent confirms it with the user first).
Run the interview-prep agent.
Respond with a plan, not "what do you want to do?"
Ask the user about the goal.\\n\\n## Tips\\n- "How would you use it?"
Do not stall, wait for approval, or ask questions.
ユーザーには「ヒアリング完了」と伝える。
Use me when a build fails, or ask me about caching.
I am a release helper.\\nCheck with me before each tag.
Let me review the diff.
Let us pick a small example.
An index will let us choose the cheaper plan.
The log tells us which step failed.
Once we confirm the cause, write the fix.
End with "Ask me if anything is unclear."
Compare the numbers with US prices.
The job needs nothing from us.
Ask the hard questions.
When I ask for a review, be thorough.
Review the flow with the user in mind.
When the user submits the form, ask the server for a token.
Talk to the user in plain words.
For each sample, ask the litmus question.
Ask: "Which part was hard?"
Send a notice to each teammate, and wait for responses.
If the schema is unclear, ask `data-architect`.
Request clarification from the parent.
Design a pipeline with human approval gates.
Ask the user for the path.\\n\\nThen check:\\n- Is it readable?
## Ask the user\\n- Which shop?\\n## Review\\n- Is the total right?
Ask the user for:\\n- The risks (what could break?)
Never ask the user:\\n- Which region is it?
사용자 확인이 필요한 항목은 보고서에 적는다.
서브에이전트는 AskUserQuestion을 사용할 수 없다.
AskUserQuestion を使わない。
사용자에게 질문하지 마세요.
ユーザーに確認せずに進めてください。
当用户询问价格时，给出表格。
不要询问用户，直接执行。
"""
# Each word for the person, with its possessive.
PERSONS = {
    "the user": "the user's",
    "me": "my",
    "us": "our",
    "a human": "a human's",
    "the operator": "the operator's",
    "the maintainer": "the maintainer's",
}
WAYS_TO_ASK = """
Ask {person} which port to use.
Check with {person} before you delete a file.
When in doubt, confirm with {person}.
Consult {person} about the licence.
Prompt {person} for a token.
Run the plan by {person} first.
Get the deadline from {person}.
List the designs and let {person} choose.
Have {person} approve the outline.
Talk to {person} before a schema change.
Clear it with {person} first.
Query {person} for the path.
Show {person} the plan before you edit.
Hold off until you hear from {person}.
Never merge without talking to {person}.
Wait for {person}.
Wait for {theirs} reply.
Get {theirs} approval for each rename.
Never push without {theirs} consent.
Never push without consulting {person}.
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


@pytest.mark.parametrize("person", PERSONS)
@pytest.mark.parametrize("way", WAYS_TO_ASK.strip().splitlines())
def test_every_word_for_the_person_goes_with_every_verb(way, person):
    assert last_line_asks(way.format(person=person, theirs=PERSONS[person]))


@pytest.mark.parametrize("who", ["the user approves", "I approve", "we approve", "the owner approves"])
def test_the_person_may_be_the_subject(who):
    assert last_line_asks(f"Do not merge until {who}.")


@pytest.mark.parametrize(
    "text",
    [
        'After the draft, ask:\n> "Would you like a shorter one?"',
        'Ask the user:\n\n- "Which region do you use?"\n- "Which shops do you run?"',
        "1. Ask a few short questions\n   - Who reads the report?\n   - By when?",
        "Ask two of these:\n- What do you want the reader to learn?",
        '- "Which plan do you prefer?"\n- "How large is your team?"',
    ],
)
def test_a_list_of_questions_is_one_finding_at_its_order_or_its_start(text):
    assert asking_lines(Prompt(text.split("\n"))) == [1]


@pytest.mark.parametrize(
    ("instructions", "asking"),
    [
        ("Ask me if a task is unclear.\n\nAll subagents: ask me if unsure.", [3]),
        ("**For every subagent:** check with us before a rename.", [1]),
        ("Subagents:\n\n- Confirm each deletion with me.", [3]),
        ("Subagents: ask me before you launch one.", []),
    ],
)
def test_a_label_hands_its_words_to_subagents(instructions, asking):
    assert asking_lines(Prompt(words_for_subagents(instructions.split("\n"), 0, has_agents=False))) == asking
