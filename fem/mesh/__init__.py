"""Hexahedral meshes of a bearing and its housing."""
