-- The source table of the example, with two days of orders.
CREATE TABLE dbo.raw_orders (
    order_id bigint NOT NULL PRIMARY KEY,
    ordered_at datetime2(6) NOT NULL,
    shop_id int NOT NULL,
    status nvarchar(20) NOT NULL,
    quantity int NOT NULL,
    unit_price decimal(9, 2) NOT NULL
);
INSERT INTO dbo.raw_orders VALUES
    (1, '2026-09-10T00:00:00', 1, N'paid', 2, 10.50),
    (2, '2026-09-10T12:30:00', 1, N'paid', 1, 4.00),
    (3, '2026-09-10T23:59:59.999999', 2, N'cancelled', 3, 7.25),
    (4, '2026-09-11T00:00:00', 2, N'paid', 1, 99.99);
