"""What the result of every tool's function has in common."""


class ToolResult:
    def __repr__(self) -> str:
        """The names of what it holds. The tables themselves would fill a notebook."""
        names = dict.fromkeys([*vars(self), *vars(type(self))])
        return f"<{type(self).__name__}: {', '.join(n for n in names if not n.startswith('_'))}>"
