"""Ready-made GAs."""

from gajax.presets.classic import *
from gajax.presets.memetic import *
from gajax.presets.pareto import *
