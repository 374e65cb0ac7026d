// Constructors, methods, property access and garbage: a binary search tree.

function Tree(key) {
	this.key = key;
	this.left = null;
	this.right = null;
}

Tree.prototype.insert = function (key) {
	var side = key < this.key ? "left" : "right";
	if (this[side] === null)
		this[side] = new Tree(key);
	else
		this[side].insert(key);
};

Tree.prototype.measure = function () {
	var empty = { size: 0, height: 0 };
	var left = this.left ? this.left.measure() : empty;
	var right = this.right ? this.right.measure() : empty;
	return {
		size: left.size + right.size + 1,
		height: Math.max(left.height, right.height) + 1
	};
};

function totalHeight(trees, keys) {
	var total = 0, key = 1;
	for (var i = 0; i < trees; i++) {
		var tree = new Tree(32768);
		for (var j = 0; j < keys; j++) {
			key = (key * 75 + 74) % 65537;
			tree.insert(key);
		}
		total += tree.measure().height;
	}
	return total;
}

totalHeight(15, 2000);
