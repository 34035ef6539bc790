"""Ready-made problems, and readers for the standard benchmark files."""

from gajax.problems.article import *
from gajax.problems.assignment import *
from gajax.problems.binary import *
from gajax.problems.constrained import *
from gajax.problems.continuous import *
from gajax.problems.deceptive import *
from gajax.problems.scheduling import *
from gajax.problems.packing import *
from gajax.problems.magic import *
from gajax.problems.queens import *
from gajax.problems.reading import *
from gajax.problems.roster import *
from gajax.problems.rules import *
from gajax.problems.satisfiability import *
from gajax.problems.several_objectives import *
from gajax.problems.tours import *
