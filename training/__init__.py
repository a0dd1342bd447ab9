"""Writes the decision's weights from labelled tables: python -m training --data FOLDER"""
