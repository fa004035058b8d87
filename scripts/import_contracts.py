"""A contract for import-linter, whose own wildcards cannot match part of a module's name."""

from importlinter import Contract, ContractCheck, fields, output


class NeverImported(Contract):
    """Nothing imports a module of `package` whose own name starts with `prefix`."""

    package = fields.StringField()
    prefix = fields.StringField()

    def check(self, graph, verbose, **_):
        imports = sorted(
            f"{importer} -> {module}"
            for module in graph.find_descendants(self.package)
            if module.rpartition(".")[2].startswith(self.prefix)
            for importer in graph.find_modules_that_directly_import(module)
        )
        return ContractCheck(kept=not imports, metadata={"imports": imports})

    def render_broken_contract(self, check):
        for line in check.metadata["imports"]:
            output.print_error(line)
