"""What the names of files, layers and columns suggest. A name decides only where the contents leave a tie."""

import re
import unicodedata
from collections.abc import Iterable

from lsm_core.errors import AmbiguousFileError, nearest_hint

_LANDSLIDE = (
    r"slide|landslip|\bslips?\b|inventor|\bls\b|\blsl|\bscar|debris|rockfall|deslizam|derrumb|glissement|\bfran[ae]\b|"
    r"rutsch|heyelan|longsor|滑坡"
)
_DENIAL = r"non|no|not|sin|sem|nao|tidak|bukan|keine?"
_NOT_LANDSLIDE = rf"\b({_DENIAL})\s?(land|{_LANDSLIDE})|\bnonls|\bstable\b|\babsence|\bnegative|非滑坡"
_ELEVATION = (
    r"\b(dem|dtm|dsm|mnt|mde|mdt|dgm|aster|alos)(\d\w*)?\b|\belev|altit|\bheights?\b|srtm|aw3d|"
    r"\b[ns]\d\d ?[ew]\d{3}\b|高程"
)
_RAINFALL = r"\brain|precip|\b(prec|prcp|ppt|pr|chirps)\b|lluvia|pluie|pluvio|chuva|hujan|niederschlag|降[水雨]|осадк"
LOWER_WORDS = r"\b(min|minimum|lower|low|lo)\b"
UPPER_WORDS = r"\b(max|maximum|upper|high|hi)\b"
_NOT_ELEVATION = (
    r"slope|aspect|curv|shade|class|\b(twi|spi|tpi|tri)\b|flow|rough|relief|above|relative|canopy|tree|dist|mask"
)
_ASPECT = r"aspe[ck]t|exposi[tcz]|orienta|坡向"
_SLOPE = r"slope|\bslp\b|pente|pendiente|pendenza|declivi|neigung|坡度"
_ACCESS = (
    r"road|highway|street|\brail|\b(tracks?|trails?|(foot ?)?paths?|routes?|vias?|towns?|rds?)\b|village|"
    r"settlement|building|\bhouses?\b|carreter|camino|sendero|poblad|estrada|rodovia|strad[ae]|strasse|straße|"
    r"\b[ns]h ?\d+[a-z]?\b|\bwege?\b|jalan|pemukiman|\byol(lar|u)?\b|duong|道路|公路|居民|дорог"
)
_NOT_ACCESS = r"stream|river|drain|flow|fault|lineament|storm|cyclone|typhoon|broad"
_CATEGORIES = r"geol|litho|land ?(cover|use)|lulc|corine|soil|class|geomorph|formation|\bunit|\btype|worldcover"


def words(name: str) -> str:
    """Lower-case words with no accents, split at punctuation and at changes of case."""
    plain = "".join(letter for letter in unicodedata.normalize("NFKD", name) if not unicodedata.combining(letter))
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain).lower()))


def suggests(pattern: str, name: str) -> bool:
    return bool(re.search(pattern, words(name)))


def suggests_stable_ground(name: str) -> bool:
    return suggests(_NOT_LANDSLIDE, name)


def suggests_landslides(name: str) -> bool:
    return suggests(_LANDSLIDE, name) and not suggests_stable_ground(name)


def suggests_elevation(name: str) -> bool:
    return suggests(_ELEVATION, name) and not suggests(_NOT_ELEVATION, name)


def suggests_rainfall(name: str) -> bool:
    return suggests(_RAINFALL, name)


def suggests_aspect(name: str) -> bool:
    return suggests(_ASPECT, name)


def suggests_slope(name: str) -> bool:
    return suggests(_SLOPE, name) and not suggests(rf"{_ASPECT}|length|position|height|curv|unit", name)


def suggests_access(name: str) -> bool:
    """Roads, paths and settlements: what people see landslides from."""
    return suggests(_ACCESS, name) and not suggests(_NOT_ACCESS, name)


def suggests_natural_feature(name: str) -> bool:
    """What has a real effect on landslides far around it."""
    return suggests(
        rf"{_NOT_ACCESS}|thrust|fold|contact|coast|lake|water|spring|epicent|falla|faille|\br[ií]os?\b", name
    )


def suggests_categories(name: str) -> bool:
    return suggests(_CATEGORIES, name)


def find_name(wanted: str, names: Iterable[str], file: str, key: str) -> str:
    """The column or layer that the user means by `wanted`, in any letter case."""
    choices = list(names)
    matches = [name for name in choices if name == wanted] or [name for name in choices if words(name) == words(wanted)]
    if not matches:
        cause = f'{file}: it has no "{wanted}". {nearest_hint(wanted, choices)}'
        raise AmbiguousFileError(cause, key, "one of these", choices)
    return matches[0]
