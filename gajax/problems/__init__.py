"""Ready-made problems, and readers for the standard benchmark files."""

from gajax.problems.binary import *
from gajax.problems.continuous import *
from gajax.problems.tours import *
