"""The screens, and the least role that may open each."""

from dataclasses import dataclass

from hateviz.roles import Role


@dataclass(frozen=True, slots=True)
class Screen:
    """`name` is its path in the URL, and its file in pages/."""

    name: str
    icon: str
    role: Role

    @property
    def file(self) -> str:
        return f"pages/{self.name}.py"

    @property
    def title(self) -> str:
        return self.name.capitalize()


HOME = "score"
SCREENS = {
    screen.name: screen
    for screen in (
        Screen(HOME, "speed", Role.REVIEWER),
        Screen("browse", "list", Role.REVIEWER),
        Screen("review", "keyboard", Role.REVIEWER),
        Screen("analyse", "bar_chart", Role.LEAD),
        Screen("slices", "filter_alt", Role.LEAD),
        Screen("health", "stethoscope", Role.LEAD),
        Screen("compare", "compare_arrows", Role.LEAD),
        Screen("models", "model_training", Role.LEAD),
        Screen("data", "database", Role.LEAD),
        Screen("team", "groups", Role.LEAD),
        Screen("account", "person", Role.REVIEWER),
    )
}
