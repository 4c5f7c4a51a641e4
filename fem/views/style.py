"""The colours and file suffixes of mesh images."""

PART_COLOURS = {
    "inner_ring": "#a5c8e8",
    "outer_ring": "#5f93c4",
    "housing": "#cfd4da",
    "pad": "#6b6f75",
    "balls": "#eef0f3",
    "cage": "#e3b55b",
}
DEFECT_COLOUR = "#e8590c"
FOREGROUND_COLOUR = "#1d2733"

IMAGE_SUFFIXES = (".png", ".jpg")
MOVIE_SUFFIXES = (".gif",)
FIGURE_SUFFIXES = (".png", ".jpg", ".pdf", ".svg")
