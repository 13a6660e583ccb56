"""An option that takes one value and is given two. Click alone would keep the last."""

from collections import Counter

import click


class RefusingRepeats(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            single = isinstance(option, click.Option) and not (option.multiple or option.is_flag)
            if single and count > 1 and not ctx.resilient_parsing:
                cause = f"{option.opts[-1]} is given {count} times, but takes one value"
                raise click.UsageError(f"{cause}; run the command once for each", ctx)
        return super().parse_args(ctx, args)
