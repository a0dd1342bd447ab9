"""Write a made-up shop's four tables, with four slips that only show between rows or tables.

python examples/make_shop.py FOLDER
"""

import csv
import random
import sys
from datetime import date, timedelta
from itertools import product
from pathlib import Path

PLACES = ["Harbour", "Meadow", "Summit", "Orchard", "Lantern", "Willow", "Granite", "Copper"]
TRADES = ["Books", "Bakery", "Garage", "Studio", "Clinic"]
CITIES = {"Lisbon": "Portugal", "Porto": "Portugal", "Lyon": "France", "Bremen": "Germany"}
GOODS = ["kettle", "grinder", "filters", "teapot", "scales", "thermos", "whisk", "strainer"]


def shop(orders=120, slips=True):
    """Each table's rows, by its name."""
    chance = random.Random(0)
    customers = [
        {"id": number, "company": f"{place} {trade}", "city": city, "country": CITIES[city]}
        for number, (place, trade) in enumerate(product(PLACES, TRADES), 1)
        for city in [chance.choice(list(CITIES))]
    ]
    products = [
        {"sku": f"K-{310 + 7 * at}", "name": name, "price": f"{chance.uniform(4, 60):.2f}"}
        for at, name in enumerate(GOODS)
    ]
    tables = {"customers": customers, "products": products, "orders": [], "order_lines": []}
    for number in range(1001, 1001 + orders):
        lines = [
            {
                "order_id": number,
                "sku": one["sku"],
                "quantity": chance.randint(1, 5),
                "price": one["price"],
            }
            for one in chance.sample(products, chance.randint(1, 4))
        ]
        customer, total = (
            chance.choice(customers),
            sum(n["quantity"] * float(n["price"]) for n in lines),
        )
        tables["order_lines"] += lines
        tables["orders"].append(
            {
                "order_id": number,
                "placed": date(2026, 3, 1) + timedelta(days=(number - 1001) // 2),
                "customer_id": customer["id"],
                "company": customer["company"],
                "total": f"{total:.2f}",
            }
        )
    if slips:
        tables["orders"][12]["customer_id"] = 47
        tables["orders"][30]["company"] = tables["orders"][29]["company"]
        tables["orders"][56]["total"] = f"{float(tables['orders'][56]['total']) + 9:.2f}"
        customers.insert(20, customers[19])
    return tables


def write_shop(folder, tables):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, rows in tables.items():
        with Path(folder, f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)


if __name__ == "__main__":
    write_shop(sys.argv[1], shop())
