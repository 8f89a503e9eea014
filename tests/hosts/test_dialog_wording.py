"""How the engine's messages read in a dialog."""

import ast
import re
from pathlib import Path

import pytest

import engine
from engine.hosts.worker.wording import for_dialog
from engine.learning import facts
from engine.learning.notes import notes_on
from plugins.common.dialogs.controls import Text


@pytest.mark.parametrize("fact", [facts.NoModel(), facts.NoFeatures()])
def test_notes_name_no_command(fact):
    (note,) = notes_on([fact], ["the pair"])
    assert "`" not in for_dialog(note) and "online" in for_dialog(note)


def test_no_message_of_the_engine_speaks_of_the_command_line_in_a_dialog():
    def texts(node):
        if isinstance(node, ast.JoinedStr):
            yield "".join(
                part.value if isinstance(part, ast.Constant) else "X" for part in node.values
            )
        elif isinstance(node, ast.Constant):
            yield str(node.value)
        elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            for child in ast.iter_child_nodes(node):
                yield from texts(child)

    root, command = Path(engine.__file__).parent, re.compile(r"[ `]--[a-z]|[`']engine | -o |pip ")
    sources = (path.read_text("utf-8") for path in root.rglob("*.py") if not _is_terminal(path))
    said = [
        f"Something is wrong. {text}"
        for source in filter(command.search, sources)
        for text in texts(ast.parse(source))
        if command.search(text)
    ]
    assert len(said) > 20
    assert [text for text in map(for_dialog, said) if command.search(text)] == []
    assert for_dialog("a --b.png: no such file. Or -c.") == "a --b.png: no such file. Or -c."


def _is_terminal(path):
    return {"cli", "hosts", "executors"} & set(path.parts[-3:-1])


def test_a_report_shows_swatches_for_hex_codes():
    runs = Text(value="shades near #c83232 <b>", swatches=True).runs()
    assert runs == [("shades near ", ""), ("██", "#c83232"), (" <b>", "")]
