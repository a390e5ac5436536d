"""Files to hand on. Each function returns the file's content, which you write where you like."""

from lsm_core.export.gis import styled_geotiffs, zone_geopackage, zone_kmz
from lsm_core.export.report import report_html
from lsm_core.export.result_tables import csv_tables, workbook
from lsm_core.export.study_zip import study_zip

__all__ = ["csv_tables", "report_html", "study_zip", "styled_geotiffs", "workbook", "zone_geopackage", "zone_kmz"]
