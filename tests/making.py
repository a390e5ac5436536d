"""Small seeded studies and files for tests."""

import geopandas
import h5py
import numpy as np
import pandas as pd
import rasterio
import shapely
import tomlkit
from affine import Affine
from scipy.ndimage import gaussian_filter
from scipy.stats import rankdata

import lsm_core

CRS = "EPSG:32633"
LEFT, TOP, CELL = 500_000.0, 4_320_000.0, 30.0
TRANSFORM = Affine(CELL, 0, LEFT, 0, -CELL, TOP)


def write_raster(path, values, transform=TRANSFORM, crs=CRS, driver="GTiff", **profile):
    bands = values.reshape(-1, *values.shape[-2:])
    count, height, width = bands.shape
    path.parent.mkdir(parents=True, exist_ok=True)
    with rasterio.open(path, "w", driver, width, height, count, crs, transform, values.dtype, **profile) as dataset:
        dataset.write(bands)
    return path


def read_raster(path):
    with rasterio.open(path) as dataset:
        return dataset.read(1, masked=True).astype("float32").filled(np.nan)


def write_features(path, geometry, crs=CRS, layer=None, driver=None, **fields):
    driver = driver or {".kml": "KML", ".gdb": "OpenFileGDB", ".tab": "MapInfo File", ".mif": "MapInfo File"}.get(
        path.suffix
    )
    geopandas.GeoDataFrame(fields, geometry=list(geometry), crs=crs).to_file(path, layer=layer, driver=driver)
    return path


def write_netcdf(path, variables, dates, latitudes, longitudes):
    """NetCDF 4, laid out as CHIRPS is."""
    axes = {
        "time": ((dates - pd.Timestamp("1980-01-01")).days, "days since 1980-1-1 0:0:0"),
        "latitude": (latitudes, "degrees_north"),
        "longitude": (longitudes, "degrees_east"),
    }
    with h5py.File(path, "w", track_order=True) as file:
        file.attrs["Conventions"] = np.bytes_("CF-1.6")
        for name, (values, units) in axes.items():
            file.create_dataset(name, data=np.asarray(values, "float32")).make_scale(name)
            file[name].attrs.update({"units": np.bytes_(units), "standard_name": np.bytes_(name)})
        for name, values in variables.items():
            file.create_dataset(name, data=values).attrs["_FillValue"] = np.float32([-9999])
            for position, axis in enumerate(axes):
                file[name].dims[position].attach_scale(file[axis])
    return path


def centre(row, column):
    return LEFT + (np.asarray(column) + 0.5) * CELL, TOP - (np.asarray(row) + 0.5) * CELL


class Site:
    """A study folder that a test fills step by step."""

    def __init__(self, folder, shape=(80, 100), seed=0):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.shape, self.random = folder, shape, np.random.default_rng(seed)
        self.document = {"format": 1, "name": "Test", "factors": {}}

    def field(self, smoothness=2):
        values = gaussian_filter(self.random.normal(size=self.shape), smoothness)
        return ((values - values.mean()) / values.std()).astype("float32")

    def raster(self, name, values, keys=None, **profile):
        write_raster(self.folder / f"{name}.tif", values, **profile)
        self.document["factors"][name] = {"path": f"{name}.tif"} | (keys or {})
        return values

    def interval(self, name, lower, upper):
        for bound, values in (("lower", lower), ("upper", upper)):
            write_raster(self.folder / f"{name}_{bound}.tif", values.astype("float32"))
        self.document["factors"][name] = {
            "kind": "interval",
            "lower": f"{name}_lower.tif",
            "upper": f"{name}_upper.tif",
        }

    def derive(self, *derivations, **keys):
        for derive in derivations:
            self.document["factors"][derive] = {"derive": derive, "from": "elevation"} | keys

    def points(self, x, y, **fields):
        pd.DataFrame({"x": x, "y": y} | fields).to_csv(self.folder / "landslides.csv", index=False)
        self.document.setdefault("inventory", {})["path"] = "landslides.csv"

    def landslides(self, log_rate=0.0, count=300):
        rate = np.exp(np.nan_to_num(np.broadcast_to(log_rate, self.shape).astype(float), nan=-np.inf)).ravel()
        cells = self.random.choice(rate.size, count, replace=False, p=rate / rate.sum())
        self.points(*centre(*np.divmod(cells, self.shape[1])))
        return cells

    def ordinary(self, count=300):
        """One factor that matters, one that does not, and landslides."""
        self.raster("noise", self.field())
        self.landslides(1.2 * self.raster("signal", self.field()), count)
        return self

    def every_kind(self, signal=1.0, count=300):
        steep, rain = self.raster("steep", self.field()), 200 + 30 * self.field(6)
        rock = self.raster("rock", np.array([2, 13, 17], "int16")[np.digitize(self.field(4), [-0.5, 0.5])])
        self.raster("aspect", self.random.uniform(0, 360, self.shape).astype("float32"))
        self.interval("rain", rain - 20, rain + 20 + 5 * np.abs(self.field()))
        self.landslides(signal * (1.2 * steep + (rock == 13)), count)
        return self

    def open(self, **keys):
        self.document |= keys
        (self.folder / "study.toml").write_text(tomlkit.dumps(self.document), encoding="utf-8")
        return lsm_core.open_study(self.folder)

    def run(self, method="fr-ann", validate=True, factors=None, seed=0, **options):
        scenario = {"method": method, "options": options, "seed": seed} | ({"factors": factors} if factors else {})
        return self.open(scenarios={"test": scenario}).run("test", validate)

    def layer(self, name, column=0):
        library = self.open().library
        return library.layers(name)[column].read(library.plan.grid.whole)


def susceptibility(result):
    return read_raster(result.folder / "susceptibility.tif")


class Hills(Site):
    """Hills whose landslides follow a known law, so that a map can be judged against the truth."""

    def __init__(self, folder, seed=0, tilt=0.0):
        super().__init__(folder, (200, 250), seed)
        self.rows, self.columns = np.indices(self.shape)
        self.heights = 900 + 130 * self.field(9) + 12 * self.field(3) + tilt * self.rows
        self.raster("elevation", self.heights.astype("float32"))
        self.derive("slope")
        self.slope = np.degrees(np.arctan(np.hypot(*np.gradient(self.heights, CELL))))
        self.law = np.exp(np.minimum(self.slope, 42) / 8)

    def lines(self, name, ends=((20, 60), (110, 90), (150, 195))):
        """Adds a distance to lines that cross from west to east, and returns it."""
        lines = [shapely.LineString(np.column_stack(centre(rows, [0, 249]))) for rows in ends]
        write_features(self.folder / f"{name}.gpkg", lines)
        self.document["factors"][name] = {"path": f"{name}.gpkg", "derive": "distance"}
        return shapely.distance(shapely.points(*centre(self.rows, self.columns)), shapely.MultiLineString(lines))

    def reported(self, effort=1.0, count=400):
        return self.landslides(np.log(self.law * effort + 1e-30), count)

    def true_auc(self, result):
        return np.average(rankdata(susceptibility(result)) / self.law.size, weights=self.law.ravel())

    @property
    def best_auc(self):
        return np.average(rankdata(self.law) / self.law.size, weights=self.law.ravel())
