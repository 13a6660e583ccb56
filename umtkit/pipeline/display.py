"""A run's stage, progress and time left: a bar on a terminal, and plain lines in a log."""

import logging
import sys
import time

from umtkit.pipeline.forecast import Forecast
from umtkit.runtime.progress import log

SECONDS_BETWEEN_LINES = 20
_BAR = "{desc} {percentage:3.0f}%|{bar}|{postfix}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


class Display:
    def __init__(self, forecast: Forecast) -> None:
        self._forecast, self._share = forecast, 0.0
        self._titles: set[str] = {forecast.title}
        self._said: set[str] = set()
        self._last_line, self._bar = time.monotonic(), None
        if sys.stderr.isatty() and log.isEnabledFor(logging.INFO):
            from tqdm import tqdm

            self._bar = tqdm(total=1, bar_format=_BAR, leave=False, dynamic_ncols=True)

    def refresh(self) -> None:
        forecast = self._forecast
        left, spent = forecast.seconds_left(), forecast.seconds
        times = f"{duration(spent)} so far"
        if left is not None:
            self._share = max(self._share, spent / (spent + left + 1))
            times += f", about {duration(left + 1)} left"
        is_due = time.monotonic() - self._last_line > SECONDS_BETWEEN_LINES
        if self._bar is not None:
            self._bar.n, self._bar.desc = self._share, forecast.title
            self._bar.set_postfix_str(times)
        elif is_due or forecast.title not in self._titles:
            log.info("%3.0f%%  %s (%s)", 100 * self._share, forecast.title, times)
            self._titles.add(forecast.title)
            self._last_line = time.monotonic()

    def say(self, level: int, message: str) -> None:
        if message not in self._said:  # a trainer gives its verdict, and the next stage again
            self._said.add(message)
            self.clear()
            log.log(level, "%s", message)

    def clear(self) -> None:
        if self._bar is not None:
            self._bar.clear()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
