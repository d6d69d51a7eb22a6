"""Has the plugins that made a run describe themselves, and keeps what they cite."""

from functools import partial
from warnings import warn

from saddlepath_core.credit import Citation, Use, spelt_out
from saddlepath_core.errors import SaddlepathError
from saddlepath_registry.database import Run
from saddlepath_registry.discovery import discover


class Credits:
    def __init__(self) -> None:
        self.references: list[Citation] = []
        """In the order in which they were first cited."""
        self.named: set[str] = set()
        """The software whose release was given, in lower case."""

    def cite(self, *citations: Citation) -> str:
        """Their numbers, with a space in front."""
        self.references = list(dict.fromkeys([*self.references, *citations]))
        numbers = sorted(self.references.index(citation) + 1 for citation in citations)
        return f" {numbers}" if citations else ""

    def release(self, run: Run, name: str) -> str:
        self.named.add(name.lower())
        versions = {key.lower(): value for key, value in run.provenance.versions.items()}
        return f"{name} {versions.get(name.lower(), '')}".strip()

    def plugin(self, run: Run, section: str, name: str | None = None) -> str:
        """The one in this section of the run's config, or the fallback of that `name`."""
        kind, level = section, run.level
        if section == "presearch" and run.presearch_level:
            kind, level = "potential", run.presearch_level
        options, digest = dict(run.provenance.config[section]), run.provenance.weights.get(section)
        if name and name != options["name"]:
            options, digest = discover().select(kind, name).settings(), None
        chosen = options.pop("name")
        use = Use(
            options=options,
            level=level,
            solvent=run.reaction.system.solvent,
            weights=f" (weights {digest[:12]})" if digest else "",
            cite=self.cite,
            release=partial(self.release, run),
        )
        try:
            if words := discover().describe(kind, chosen, use):
                return words
        except SaddlepathError as error:  # a broken plugin must not cost the report
            warn(f"the methods paragraph only names {chosen}, as {error}", stacklevel=1)
        lead = {"potential": f"{level}, through ", "path": "the path of "}.get(kind, "")
        return f"{lead}the plugin {chosen}{spelt_out(options)}{use.weights}"
