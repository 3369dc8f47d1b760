"""Text that is meant to be read."""

import html


class Report(str):
    """A string that shows as it would print, at a prompt and in a notebook."""

    __module__ = "ikra"
    __slots__ = ()

    def __repr__(self) -> str:
        return self.rstrip("\n")

    def _repr_html_(self) -> str:
        # A notebook would take what lies between two dollars, as in PTX's labels, for mathematics.
        style = "max-height: 40em; overflow: auto; white-space: pre"
        return f'<pre class="tex2jax_ignore mathjax_ignore" style="{style}">{html.escape(self)}</pre>'
