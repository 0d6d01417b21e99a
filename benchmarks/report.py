"""Shows and saves the comparison row by row, so that a run that is cut short leaves what it has measured."""

from pathlib import Path

from chart import bar_chart
from sections import Row, Section


def markdown_row(*cells: str) -> str:
    return "| " + " | ".join(cells) + " |"


class Report:
    """The files results.md and speed.svg in a folder."""

    def __init__(self, folder: Path, machine: str) -> None:
        self.folder, self.machine = folder, machine
        self.lines: list[str] = []
        self.bars: dict[str, tuple[float, str]] = {}
        self.write(machine)

    def write(self, *lines: str) -> None:
        print(*lines, sep="\n", flush=True)
        self.lines += lines
        (self.folder / "results.md").write_text("\n".join([*self.lines, ""]), encoding="utf-8")

    def begin(self, section: Section) -> None:
        heads = ["Kernel", *section.heads]
        self.write("", f"### {section.name}", "", markdown_row(*heads), markdown_row(*["---"] * len(heads)))

    def add(self, section: Section, name: str, row: Row | None) -> None:
        self.write(markdown_row(name, *(row.cells if row else ["failed", *[""] * (len(section.heads) - 1)])))
        if row and section.name == "library":
            self.bars[name] = row.speed, row.peer.strip("`")
            chart = bar_chart(f"Speed relative to the best peer, back to back: {self.machine}", self.bars)
            (self.folder / "speed.svg").write_text(chart, encoding="utf-8")
