"""Local search: improving each child before it is scored."""

from gajax.operators.local_search.assignment import *
from gajax.operators.local_search.base import LocalSearch
from gajax.operators.local_search.climbing import *
from gajax.operators.local_search.job_shop import *
from gajax.operators.local_search.knapsack import *
from gajax.operators.local_search.magic import *
from gajax.operators.local_search.satisfiability import *
from gajax.operators.local_search.tours import *
