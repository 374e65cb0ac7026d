// The script that the demo times, and never trains on: plans delivery routes over
// random terrain with Dijkstra's algorithm.

var SIZE = 60;
var STEPS = [
	{ name: "N", dx: 0, dy: -1 }, { name: "E", dx: 1, dy: 0 },
	{ name: "S", dx: 0, dy: 1 }, { name: "W", dx: -1, dy: 0 }
];

function randomSource(state) {
	return function (limit) {
		state = state * 48271 % 2147483647;
		return state % limit;
	};
}

function Heap() {
	this.items = [];
}

Heap.prototype.add = function (item) {
	var items = this.items, at = items.push(item) - 1;
	while (at > 0 && items[at - 1 >> 1].cost > item.cost) {
		items[at] = items[at - 1 >> 1];
		at = at - 1 >> 1;
	}
	items[at] = item;
};

Heap.prototype.takeCheapest = function () {
	var items = this.items, cheapest = items[0], last = items.pop(), at = 0;
	if (items.length === 0)
		return cheapest;
	for (var child = 1; child < items.length; child = 2 * at + 1) {
		if (child + 1 < items.length && items[child + 1].cost < items[child].cost)
			child++;
		if (items[child].cost >= last.cost)
			break;
		items[at] = items[child];
		at = child;
	}
	items[at] = last;
	return cheapest;
};

function makeTerrain(random) {
	var terrain = [];
	for (var cell = 0; cell < SIZE * SIZE; cell++)
		terrain.push(1 + random(9));
	return terrain;
}

function cheapestRoute(terrain, from, to) {
	var frontier = new Heap(), seen = {};
	frontier.add({ x: from.x, y: from.y, cost: 0, path: "" });
	for (;;) {
		var here = frontier.takeCheapest();
		if (here.x === to.x && here.y === to.y)
			return here;
		for (var i = 0; i < STEPS.length; i++) {
			var step = STEPS[i], x = here.x + step.dx, y = here.y + step.dy;
			if (Math.min(x, y) < 0 || Math.max(x, y) >= SIZE || seen[x + "," + y])
				continue;
			seen[x + "," + y] = true;
			frontier.add({
				x: x, y: y,
				cost: here.cost + terrain[y * SIZE + x],
				path: here.path + step.name
			});
		}
	}
}

function deliver(parcels) {
	var random = randomSource(2024), terrain = makeTerrain(random);
	var here = { x: 0, y: 0 }, cost = 0, steps = 0;
	for (var i = 0; i < parcels; i++) {
		here = cheapestRoute(terrain, here, { x: random(SIZE), y: random(SIZE) });
		cost += here.cost;
		steps += here.path.length;
	}
	return parcels + " parcels, " + steps + " steps, cost " + cost;
}

deliver(40);
