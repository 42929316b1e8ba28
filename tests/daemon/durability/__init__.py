"""Nothing acknowledged is lost: kills, power cuts, failing disks, damaged files and the tool."""
