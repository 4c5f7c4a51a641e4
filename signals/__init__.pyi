from .bearing import Bearing as Bearing
from .bearing import parse_bearing as parse_bearing
from .bearing import parse_orders as parse_orders
from .orders import FaultOrders as FaultOrders
from .record import Record as Record
from .recording import Recording as Recording
